; Given: VERSION, TARGET (the setup file), PROGRAM (the folder to install), KILOBYTES (its size),
; PYTHON (the name of Python's library) and WORK (a folder with icon.ico and remove.nsh).
Target amd64-unicode
SetCompressor /SOLID lzma
SetCompressorDictSize 64
RequestExecutionLevel user
ManifestDPIAware true

!include MUI2.nsh
!include WinVer.nsh

!define NAME "Taxonomy Explorer"
!define WINDOW "$INSTDIR\${NAME}.exe"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\taxonomy-explorer"
!define KIND "TaxonomyExplorer.Project"

Name "${NAME}"
OutFile "${TARGET}"
BrandingText "${NAME} ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "${NAME}"
VIAddVersionKey FileDescription "${NAME} Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "See LICENCES.txt"

!define MUI_ICON "${WORK}/icon.ico"
!define MUI_UNICON "${WORK}/icon.ico"
!define MUI_PAGE_HEADER_TEXT "Install ${NAME} ${VERSION}"
!define MUI_PAGE_HEADER_SUBTEXT "It is installed for you alone, and needs no administrator."
!define MUI_LICENSEPAGE_TEXT_TOP "It comes with these libraries:"
!define MUI_LICENSEPAGE_TEXT_BOTTOM "An earlier version is replaced. Your projects, unsaved work and downloaded models are kept."
!define MUI_LICENSEPAGE_BUTTON "&Install"
!insertmacro MUI_PAGE_LICENSE "${PROGRAM}/LICENCES.txt"
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION Start
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${NAME} will be removed. Your projects, unsaved work and downloaded models are kept."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!define RUNNING 2 ; The status with which it ends if the program is open, and stays so.
!macro AskToClose
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${NAME} is running. Close it, and press Retry." /SD IDCANCEL IDRETRY +3
    SetErrorLevel ${RUNNING}
    Quit
!macroend

!macro TellTheShell
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
    ${IfNot} ${AtLeastWin10}
        MessageBox MB_ICONSTOP "${NAME} needs Windows 10 or later." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Function Start
    SetOutPath "$DOCUMENTS"
    Exec '"${WINDOW}"'
FunctionEnd

Section
    ; Each version's own uninstaller knows its files, so none is left to be imported by the next.
    ReadRegStr $0 HKCU "${ENTRY}" InstallLocation
    ${If} $0 != ""
    ${AndIf} ${FileExists} "$0\Uninstall.exe"
        DetailPrint "Removing the earlier version"
        ${Do}
            ExecWait '"$0\Uninstall.exe" /S _?=$0' $1
            ${IfThen} $1 != ${RUNNING} ${|} ${Break} ${|}
            !insertmacro AskToClose
        ${Loop}
        Delete "$0\Uninstall.exe"
        RMDir $0
    ${EndIf}

    ; These come first, so that an installation that is cut short can be removed or run again.
    SetOutPath "$INSTDIR"
    WriteUninstaller "$INSTDIR\Uninstall.exe"
    WriteRegStr HKCU "${ENTRY}" DisplayName "${NAME}"
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "${WINDOW}"
    WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\Uninstall.exe"'
    WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
    WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${KILOBYTES}
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1

    File /r "${PROGRAM}/*"

    SetOutPath "$DOCUMENTS" ; The shortcut starts here, and so this is where Save first looks.
    CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "${WINDOW}"
    WriteRegStr HKCU "Software\Classes\.taxo" "" "${KIND}"
    WriteRegStr HKCU "Software\Classes\${KIND}" "" "${NAME} project"
    WriteRegStr HKCU "Software\Classes\${KIND}\DefaultIcon" "" '"${WINDOW}",0'
    WriteRegStr HKCU "Software\Classes\${KIND}\shell\open\command" "" '"${WINDOW}" "%1"'
    !insertmacro TellTheShell
SectionEnd

Section Uninstall
    ; Windows lets nobody write to a library that is in use.
    ${DoWhile} ${FileExists} "$INSTDIR\${PYTHON}"
        ClearErrors
        FileOpen $1 "$INSTDIR\${PYTHON}" a
        ${IfNot} ${Errors}
            FileClose $1
            ${Break}
        ${EndIf}
        !insertmacro AskToClose
    ${Loop}

    !include "${WORK}/remove.nsh"
    Delete "$INSTDIR\Uninstall.exe"
    RMDir "$INSTDIR"

    Delete "$SMPROGRAMS\${NAME}.lnk"
    ReadRegStr $0 HKCU "Software\Classes\.taxo" ""
    ${If} $0 == "${KIND}"
        DeleteRegKey HKCU "Software\Classes\.taxo"
    ${EndIf}
    DeleteRegKey HKCU "Software\Classes\${KIND}"
    DeleteRegKey HKCU "${ENTRY}"
    !insertmacro TellTheShell
SectionEnd
