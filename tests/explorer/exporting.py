"""Using the Export sheet, and reading what comes of it."""

from xml.etree import ElementTree

from PySide6.QtCore import QPoint

from explorer.dialogs.export import ExportSheet


def open_sheet(user, view=None, form=None, extent=None):
    """With its preview made. `form` is an ending, or the layout of a folder."""
    user.keys("Ctrl+E")
    sheet = user.dialog(ExportSheet)
    if view:
        item = sheet.list.item(list(sheet.offered).index(view))
        user.click(sheet.list.viewport(), sheet.list.visualItemRect(item).center())
    for combo, data in ((sheet.format, form), (sheet.extent, extent)):
        if data:
            user.pick(combo, data)
    user.until(lambda: not sheet.is_previewing)
    return sheet


def export(user, view, path, form=None, extent=None, tick=None):
    """`tick` is `link` or `all_images`."""
    sheet = open_sheet(user, view, form or path.suffix, extent)
    if tick:
        user.click(getattr(sheet, tick), QPoint(8, 8))
    user.click(sheet.export)
    user.choose_file(path)
    user.until(lambda: path.exists() and not user.state.runners["files"].busy)


def svg_texts(path):
    texts = ElementTree.parse(path).iterfind(".//{*}text")
    return ["".join(text.itertext()).strip() for text in texts]
