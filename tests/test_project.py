import ast
import subprocess
import sys
import zipfile

import nbclient
import nbformat
from conftest import ROOT

from natded.settings import Settings

LAYERS = ["logic", "formats", "model", "training", "analysis", "api", "cli"]


def test_imports_run_one_way():
    for path in (ROOT / "natded").rglob("*.py"):
        own = path.relative_to(ROOT / "natded").parts[0]
        nodes = ast.walk(ast.parse(path.read_text()))
        modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        used = {layer for layer in LAYERS for name in modules if name.startswith(f"natded.{layer}")}
        allowed = LAYERS[: LAYERS.index(own) + 1] if own in LAYERS else []
        assert used <= {"logic", *allowed}, path


def test_logic_and_formats_load_without_jax():
    paths = [path for layer in LAYERS[:2] for path in (ROOT / "natded" / layer).rglob("[a-z]*.py")]
    modules = ", ".join(".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    code = f"import sys, {modules}; print('jax' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


def test_shipped_models_are_small():
    sizes = [path.stat().st_size for path in (ROOT / "natded/shipped").glob("*.npz")]
    assert 0 < max(sizes) < 5_000_000


def test_every_setting_is_documented():
    page = (ROOT / "docs/configs.md").read_text()
    assert [key for key in Settings().flat() if f"`{key}`" not in page] == []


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
    for name in ("natded/py.typed", "natded/analysis/pages/run.html", "*/licenses/LICENSE"):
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
