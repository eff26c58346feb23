import pytest

import core
from core import Cancelled, Progress, Settings


def whole_job(shapes, file, progress):
    project = core.train(
        shapes,
        Settings(features="pyramid+bag", words=20, vocabulary="gmm", group_bursts=True),
        progress=progress,
    )
    project.choose("hedged", progress=progress)
    project.save(file, progress=progress)


@pytest.mark.usefixtures("regions_found_once")
@pytest.mark.heavy
def test_every_stage_can_be_cancelled_and_nothing_follows(few_shapes, tmp_path, monkeypatch):
    def run(cache, listener):
        monkeypatch.setenv("TAXONOMY_EXPLORER_CACHE", str(tmp_path / cache))
        whole_job(few_shapes, tmp_path / "out" / "p.taxo", listener)

    (tmp_path / "out").mkdir()
    stages = {}
    run("first", Progress(lambda stage, *_: stages.setdefault(stage)))
    (tmp_path / "out" / "p.taxo").unlink()
    assert len(stages) > 12
    for stage in stages:
        after = []

        def listen(now, *_, stage=stage, after=after):
            if after or now == stage:
                after.append(now)
                progress.cancel()  # noqa: B023

        progress = Progress(listen)
        with pytest.raises(Cancelled):
            run("second", progress)
        assert set(after) == {stage}
        assert not list((tmp_path / "out").iterdir())
