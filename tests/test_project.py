import ast
import inspect
import itertools
import re
import subprocess
import sys
import zipfile

import nbclient
import nbformat
import pytest
from conftest import ROOT

from natded.config import overridden, to_settings
from natded.settings import Section, Settings
from natded.sweep.grid import grid_points

# Each folder or module imports only from those before it.
LAYERS = [
    *("errors", "messages", "files", "workers", "hosts", "compiling", "shipped"),
    *("logic", "settings", "versions", "workdir", "search", "data", "formats", "model"),
    *("policies", "config", "training", "analysis", "study2", "sweep", "api", "cli"),
]
SOURCES = sorted((ROOT / "natded").rglob("[a-z]*.py"))


def imported(path):
    """The folders and modules of natded that a file imports, at its top or in a function."""
    names = []
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    # Plain `import natded` reaches the functions of the API.
    return {[*name.split("."), "api"][1] for name in names if name.split(".")[0] == "natded"}


def layer(path):
    return path.relative_to(ROOT / "natded").parts[0].removesuffix(".py")


def test_imports_run_one_way():
    for path in SOURCES:
        assert imported(path) <= set(LAYERS[: LAYERS.index(layer(path)) + 1]), path


def test_few_files_know_of_hosts_and_none_outside_it_imports_study_2():
    knowing = {path.stem for path in SOURCES if "hosts" in imported(path)}
    assert knowing == {"trainer", "evaluation", "runs", "data", "modes"}
    assert {layer(path) for path in SOURCES if "study2" in imported(path)} == {"study2"}


def test_everything_down_to_the_formats_loads_without_jax():
    paths = [path for path in SOURCES if layer(path) in LAYERS[: LAYERS.index("model")]]
    modules = ", ".join(".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    code = f"import sys, natded.config, {modules}; print('jax' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


def test_the_architecture_page_gives_every_file_a_job():
    page = (ROOT / "docs/architecture.md").read_text()
    assert [path for path in SOURCES if f"`{path.name}`" not in page] == []


def test_shipped_models_are_small():
    sizes = [path.stat().st_size for path in (ROOT / "natded/shipped").glob("*.npz")]
    assert 0 < max(sizes) < 5_000_000


def settings_rows(section, prefix=""):
    """A table row for each setting, with the meaning that stands under it in settings.py."""
    (body,) = (node.body for node in ast.parse(inspect.getsource(type(section))).body)
    for node, below in itertools.pairwise([*body, None]):
        if not isinstance(node, ast.AnnAssign):
            continue
        key, value = prefix + node.target.id, getattr(section, node.target.id)
        if isinstance(value, Section):
            yield from settings_rows(value, f"{key}.")
        else:
            shown = str(value).lower().replace(",", ", ")
            yield f"| `{key}` | {shown} | {ast.literal_eval(below.value)} |"


def test_the_table_of_settings_is_that_of_the_code():
    page = (ROOT / "docs/configs.md").read_text()
    table = page.partition("| Setting | Default | Meaning |\n|---|---|---|\n")[2].splitlines()
    assert table == list(settings_rows(Settings()))
    assert len(table) == len(Settings().flat())


@pytest.mark.parametrize("name", [path.stem for path in (ROOT / "configs").glob("*.py")])
def test_every_shipped_recipe_and_each_point_of_its_sweep_is_accepted(name):
    text = (ROOT / "docs/configs.md").read_text()
    for variant in {"", "smoke", *re.findall(rf"`{name}:(\w+)`", text)}:
        settings = to_settings(f"{name}:{variant}")
        for _, changes in grid_points(settings.sweep):
            assert to_settings(overridden(settings, changes)).seed == int(changes["seed"])


def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    code = """
import natded
assert natded.load_config("rope:smoke").model.positions == "rope"
assert natded.solve("p -> q, ~q |- ~p")["by"] == "greedy"
print(natded.__file__)"""
    assert str(tmp_path) in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )
    for name in (
        "natded/py.typed",
        "natded/study2/report.html",
        "natded/analysis/pages/run.html",
        "*/licenses/LICENSE",
    ):
        assert any(tmp_path.glob(name))


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "colab/natded.ipynb", as_version=4)
    notebook.cells = [
        cell for cell in notebook.cells if "install" not in cell.metadata.get("tags", [])
    ]
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))
    assert "nothing to do" in printed
    shown = [o.get("data", {}) for cell in notebook.cells for o in cell.get("outputs", [])]
    assert "theorem proof_1" in printed
    assert any("Checked proof" in data.get("text/html", "") for data in shown)
    assert any("image/png" in data for data in shown)
