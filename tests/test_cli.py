import json
import os
import shutil
import subprocess

import pytest
from conftest import rows, snapshot, spawn, tiny_flags

PROMPT = "THM ( S & T ) SEQ T PRF"
PROOF = "N1 ( S & T ) : PR ; N2 T : ANDE2 N1 ; QED"
GOOD = json.dumps({"name": "é", "prompt": PROMPT, "proof": PROOF, "mine": [1]}, ensure_ascii=False)


@pytest.fixture
def file(tmp_path):
    def write(*lines, name="in.jsonl"):
        texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / name).write_text("".join(f"{text}\n" for text in texts), "utf-8")
        return tmp_path / name

    return write


def test_verify_adds_its_fields_and_may_overwrite_its_input(file, cli):
    garbled = [{"prompt": PROMPT, "proof": proof} for proof in ("N1 (", "", None, 7)]
    path = file(GOOD, {"text": f"{PROMPT} {PROOF}"}, *garbled)
    assert cli("--mode=verify", f"--in={path}", f"--out={path}")[0] == 1
    checked = rows(path)
    added = {"ok": True, "reason": "", "n_lines": 2, "pruned_lines": 2}
    assert checked[0] == json.loads(GOOD) | added
    assert [record["ok"] for record in checked] == [True, True, False, False, False, False]


@pytest.mark.parametrize("text", ["\ufeff{0}\n{0}\n", "{0}\r\n{0}\r\n", "\n{0}\n \n\n{0}"])
def test_a_file_as_people_save_it_reads_as_a_clean_one(file, cli, tmp_path, text):
    (tmp_path / "saved").write_bytes(text.format(GOOD).encode())
    clean = cli("--mode=verify", f"--in={file(GOOD, GOOD)}")
    assert cli("--mode=verify", f"--in={tmp_path / 'saved'}") == clean
    assert clean[0] == 0


def test_verify_works_in_a_pipe_and_without_jax(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    out, imports = spawn("--mode=verify", "--in=-", "--out=-", **pipes).communicate(GOOD)
    assert json.loads(out)["ok"]
    assert "natded.logic.checker" in imports
    assert "jax" not in imports


@pytest.mark.parametrize("mode", [["--mode=verify"], ["--mode=prove", "--ckpt=compact"]])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"prompt": ', "not JSON"),
        (b"[1]", "one JSON object"),
        (b'{"name": "x"}', "no theorem"),
        (b'{"prompt": "THM ( P SEQ P PRF"}', "never closed"),
        (b'{"name": "\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deep", id="deep"),
    ],
)
def test_a_bad_line_is_named_and_the_output_is_kept(file, cli, tmp_path, mode, line, cause):
    source, out = file(GOOD), file("earlier work", name="out.jsonl")
    source.write_bytes(source.read_bytes() + line)
    before = snapshot(tmp_path)
    status, printed, message = cli(*mode, f"--in={source}", f"--out={out}")
    assert (status, printed, message.count("\n")) == (2, "", 1)
    assert f"{source}, line 2" in message
    assert cause in message
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--mode=fly", "--mode=fly"),
        ("--colour=red", "colour"),
        ("--mode=verify", "needs either"),
        ("--mode=verify --in=nowhere.jsonl", "nowhere.jsonl: No such file"),
        ("--mode=verify --in=/dev/null --out=no/where", "its folder does not exist"),
        ("--mode=verify --in=/dev/null --k=2", "does not take --k"),
        ("--mode=prove --in=/dev/null --ckpt=nowhere", "nowhere: no such workdir"),
        ("--mode=prove --in=/dev/null --ckpt=.", "holds no checkpoint"),
        (f"--mode=prove --in=/dev/null --ckpt={__file__}", "not a natded model"),
        ("--mode=prove --in=x --ckpt=x --greedy --temperature=1", "exclude each other"),
        ("--mode=eval --in=/dev/null --ckpt=compact --k=0", "k: 0"),
        ("--mode=report --workdir=.", "not a workdir"),
        ("--mode=report --workdir=. --out=fig.pdf", "name it *.html"),
        ("--mode=export --to=latex --in=/dev/null --out=sheet.pdf", "name it *.tex"),
        ("--config=nowhere.py", "no such config"),
        ("--config=nope:huge", "no variant 'huge'"),
        ("--config=nope --seed=1", "--config.seed"),
        ("--config=nope --config.train.step=1", "is it train.steps?"),
        ("--config=nope --config.train.steps=many", "train.steps=many"),
        ("--config=nope --config.train.steps=0", "train.steps: 0"),
        ("--config=stepwise --config.model.echo=2", "stepwise would ignore model.echo"),
        ("--config=nope --config.rl.stumbles=2", "would ignore rl.stumbles"),
        ("--config=nope --config.model.format=base", "'base' is not one of"),
        ("--config=nope --config.seed=1 stray", "stray"),
        ("--config=nope --config.model.heads=5", "model.width"),
        ("--config=nope --config.model.positions=learnt", "model.positions"),
        ("--config=nope --config.data.exclude=nowhere", "data.exclude: nowhere"),
    ],
)
def test_bad_flags_get_one_message_and_write_nothing(cli, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    status, _, message = cli(*flags.split())
    assert (status, message.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert cause in message


def test_a_theorem_that_the_model_cannot_take_does_not_stop_the_batch(file, cli, tmp_path):
    wide = f"THM {' , '.join(f'A{i}' for i in range(40))} SEQ A0 PRF"
    long = f"THM {' , '.join(['( P & Q )'] * 200)} SEQ P PRF"
    deep = f"THM SEQ {'( ~ ' * 999}P{' )' * 999} PRF"
    source = file(*({"prompt": prompt} for prompt in (wide, long, deep, PROMPT)))
    flags = "--ckpt=compact", f"--in={source}"
    assert cli("--mode=prove", *flags, "--greedy", f"--out={tmp_path / 'out'}")[0] == 0
    records = rows(tmp_path / "out")
    assert [record["proof"] for record in records] == ["", "", "", PROOF]
    for record, cause in zip(records, ["40 atoms", "tokens", "nested"], strict=False):
        assert cause in record["reason"]
    status, table, _ = cli("--mode=eval", *flags, "--k=3")
    assert (status, "1 of 4" in table, "limit: 3" in table) == (0, True, True)


def test_sampling_follows_its_seed(file, cli):
    flags = "--mode=prove", "--ckpt=compact", f"--in={file(*[GOOD] * 20)}", "--temperature=4"
    assert cli(*flags, "--seed=1") == cli(*flags, "--seed=1") != cli(*flags, "--seed=2")


def test_an_excluded_folder_stays_out_of_the_data(file, cli, tmp_path, quick):
    def prompts(name, *flags):
        assert cli("--mode=generate", *tiny_flags(tmp_path / name), *flags)[0] == 0
        return {r["prompt"] for path in (tmp_path / name / "data").iterdir() for r in rows(path)}

    first = prompts("first")
    second = prompts("second", f"--config.data.exclude={tmp_path / 'first'}")
    assert first.isdisjoint(second)
    assert len(second) > len(first) / 2
    assert "THM ( P > Q ) , P SEQ Q PRF" not in first


@pytest.mark.parametrize("mode", ["eval --ckpt=compact", "export --to=fitch"])
def test_a_document_never_replaces_its_input(file, cli, tmp_path, mode):
    source = file(GOOD, name="in")
    (tmp_path / "link").symlink_to(source)
    for out in (source, tmp_path / "link"):
        status, _, message = cli(*f"--mode={mode}".split(), f"--in={source}", f"--out={out}")
        assert (status, "would replace" in message, rows(source)) == (2, True, [json.loads(GOOD)])


def test_a_tilde_is_the_home_folder(file, cli, tmp_path, monkeypatch, quick):
    monkeypatch.setenv("HOME", str(file(GOOD).parent))
    monkeypatch.chdir(tmp_path)
    assert cli("--mode=verify", "--in=~/in.jsonl", "--out=~/out.jsonl")[0] == 0
    assert cli("--mode=generate", *tiny_flags("~/run", data__exclude="~/in.jsonl"))[0] == 0
    assert cli("--mode=generate", "--config=~/run/config.json", "--workdir=~/run")[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl", "run"]


def test_a_workdir_with_a_shipped_name_must_be_told_apart(finished, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "stepwise").parent)
    flags = "--mode=eval", "--theorem=p & q |- q"
    assert "write shipped:stepwise or ./stepwise" in cli(*flags, "--ckpt=stepwise")[2]
    assert "aids: lookback, echo\n" in cli(*flags, "--ckpt=./stepwise")[1]
    assert "aids: marks, reach" in cli(*flags, "--ckpt=shipped:stepwise")[1]
    assert cli("--mode=solve", flags[1])[0] == 0


@pytest.mark.parametrize("name", ["compact", "stepwise"])
def test_extreme_temperatures_sample(cli, name):
    flags = "--mode=prove", f"--ckpt={name}", f"--theorem={PROMPT}"
    assert cli(*flags, "--temperature=1e-50") == cli(*flags)
    assert cli(*flags, "--temperature=1e300")[0] == 0


def test_output_is_utf_8_whatever_the_pipe_and_needs_no_cache_folder(file):
    # Numba is left one place for its cache, and that is for notebooks.
    hostile = {"PYTHONIOENCODING": "cp1252", "NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    flags = "--mode=verify", f"--in={file(*[GOOD.replace('é', '漢')] * 9_000)}"
    process = spawn(*flags, env=os.environ | hostile, stdout=subprocess.PIPE, encoding="utf-8")
    assert (process.communicate()[0].count("漢"), process.returncode) == (9_000, 0)


def test_a_crash_is_not_a_rejection(cli, monkeypatch):
    monkeypatch.setattr("natded.verify", lambda _: 1 / 0)
    assert cli("--mode=verify", "--in=/dev/null")[0] == 3
