"""Writes churn.csv: invented customers, whose leaving depends on their tenure and plan alone."""

import csv
import random
from pathlib import Path


def risk(tenure: int, plan: str) -> float:
    if plan == "basic":
        return 0.85 if tenure <= 12 else 0.55 if tenure <= 30 else 0.12
    return 0.35 if tenure <= 6 else 0.04


def main() -> None:
    chance = random.Random(1)
    with Path(__file__).with_name("churn.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["customer", "tenure", "plan", "region", "age", "support_calls", "churned"])
        for number in range(1, 2001):
            tenure = 1 + int(59 * chance.random() ** 1.4)
            plan = chance.choices(["basic", "plus", "pro"], [5, 3, 2])[0]
            region = chance.choice(["north", "east", "south", "west"])
            age = "" if chance.random() < 0.04 else chance.randint(18, 79)
            calls = min(int(chance.expovariate(0.7)), 9)
            churned = "yes" if chance.random() < risk(tenure, plan) else "no"
            table.writerow([f"C{number:04}", tenure, plan, region, age, calls, churned])


if __name__ == "__main__":
    main()
