"""Prints how often `explain` is right on the field logs that its rules were never tuned on."""

from collections import Counter

from unit.samples import ids, is_right, load


def outcome(sample):
    if is_right(sample):
        return "right"
    return "no cause named" if ids(sample["log"]) in ([], ["unknown"]) else "another cause first"


if __name__ == "__main__":
    samples = load("unseen")
    for name, count in Counter(map(outcome, samples)).most_common():
        print(f"{name}: {count} of {len(samples)} ({count / len(samples):.0%})")
