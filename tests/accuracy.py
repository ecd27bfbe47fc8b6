"""Prints how often `explain` is right on the field logs that its rules were never tuned on."""

from collections import Counter

from unit.samples import first_cause, load


def outcome(answer, sample):
    if answer in sample["causes"]:
        return "right"
    return "no cause named" if answer == "unknown" else "a wrong cause"


def report(reader, outcomes):
    shares = (
        f"{name} {count} ({count / len(outcomes):.0%})" for name, count in Counter(outcomes).most_common()
    )
    print(f"  {reader}: {', '.join(shares)}")


if __name__ == "__main__":
    samples = load("unseen")
    groups = {
        "have one of cudafix's causes": [each for each in samples if each["causes"][0] != "unknown"],
        "have another cause": [each for each in samples if each["causes"][0] == "unknown"],
    }
    for title, group in groups.items():
        print(f"{len(group)} logs {title}")
        report("explain", [outcome(first_cause(each["log"]), each) for each in group])
        report("a second model", [outcome(each["second_label"], each) for each in group])
