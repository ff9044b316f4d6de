import tomllib

import pytest
from launching import ROOT
from packaging.requirements import Requirement


@pytest.mark.parametrize(("machine", "tensorflow"), [("x86_64", "tensorflow-cpu"), ("aarch64", "tensorflow")])
def test_the_file_installs_the_project_and_the_tensorflow_that_the_processor_has(machine, tensorflow):
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line and line[0] != "#"]
    lines.remove(".[train]")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    own = map(Requirement, project["dependencies"] + project["optional-dependencies"]["train"])
    host = {"platform_machine": machine, "sys_platform": "linux"}
    names = {each.name for each in own if not each.marker or each.marker.evaluate(host)}
    assert "jax[cuda12]" in lines and {Requirement(line).name for line in lines} <= names
    assert names & {"tensorflow", "tensorflow-cpu"} == {tensorflow}
