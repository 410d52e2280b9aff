"""Poses tasks and scores answers to them. Put your own model in `answer`."""

import statistics

import natded


def answer(task):
    """This stand-in copies the shortest proof of the easier tasks, and gives up on the rest."""
    text = natded.draw(task) if task["min_lines"] < 9 else "I cannot prove it."
    return [{"role": "assistant", "content": text}]


if __name__ == "__main__":
    tasks = natded.tasks(8, lines=(7, 10), seed=0)
    print(tasks[0]["question"])
    rewards = natded.reward([answer(task) for task in tasks], tasks)
    print(f"Mean reward: {statistics.fmean(rewards):.2f}")
