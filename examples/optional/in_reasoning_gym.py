"""Registers natural deduction as a task of Reasoning Gym.

pip install reasoning-gym
python examples/optional/in_reasoning_gym.py
"""

import dataclasses

import reasoning_gym
from reasoning_gym.factory import ProceduralDataset, register_dataset

import natded

NAME = "natural_deduction"


@dataclasses.dataclass
class NaturalDeductionConfig:
    min_lines: int = 7
    max_lines: int = 12
    logic: str = "classical"
    seed: int | None = None
    size: int = 500


class NaturalDeduction(ProceduralDataset):
    def __init__(self, config):
        super().__init__(config, seed=config.seed, size=config.size)
        lines = config.min_lines, config.max_lines
        self._tasks = natded.tasks(self.size, lines, self.seed, logic=config.logic)

    def __getitem__(self, index):
        task = self._tasks[index]
        metadata = {"source_dataset": NAME, "source_index": index, "task": task}
        return {"question": task["question"], "answer": natded.draw(task), "metadata": metadata}

    def score_answer(self, answer, entry):
        return natded.reward([answer], [entry["metadata"]["task"]])[0]


register_dataset(NAME, NaturalDeduction, NaturalDeductionConfig)

if __name__ == "__main__":
    dataset = reasoning_gym.create_dataset(NAME, size=12, seed=0)
    for name, answer in (("own answers", lambda e: e["answer"]), ("no answer", lambda e: None)):
        print(name, sum(dataset.score_answer(answer(entry), entry) for entry in dataset), "of 12")
