"""A few GRPO steps on a small language model, with natded's tasks and reward.

pip install torch trl
python examples/optional/with_trl.py
"""

import tempfile

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import natded


def proved(completions, task, **_):
    return natded.reward(completions, task)


if __name__ == "__main__":
    rows = [
        {"prompt": [{"role": "user", "content": task["question"]}], "task": task}
        for task in natded.tasks(8, lines=(3, 4))
    ]
    with tempfile.TemporaryDirectory() as folder:
        settings = GRPOConfig(
            folder,
            max_steps=3,
            per_device_train_batch_size=2,
            num_generations=2,
            max_completion_length=64,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            use_cpu=True,
        )
        model, tasks = "HuggingFaceTB/SmolLM2-135M-Instruct", Dataset.from_list(rows)
        GRPOTrainer(model, reward_funcs=proved, args=settings, train_dataset=tasks).train()
