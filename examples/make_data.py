"""Make the invented data of the manual: `python examples/make_data.py`. The same files come out each time.

A chain of gyms has some rules and some well-known tendencies, and two things that nobody has noticed:
evening members leave the crowded Harbour club, and members whom a friend brought stay.
A month later, Harbour has been put right, and a new fee drives off those who pay by card.

`members-detail.csv` has the first month's members with two more numbers, each with a threshold. Those who
travel for more than 35 minutes leave more often, and members from the age of 45 spend more with a trainer.

`shop-log.csv` is the event log of an online shop. A few orders depart from the normal process, and those that
wait for more than four days between payment and shipping are refunded far more often.
"""

import csv
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

POOLS = {"Harbour": "yes", "Hillside": "yes", "Centre": "no", "Station": "no"}

SHELVES = {
    "dairy": ["milk", "butter", "cheese", "yogurt"],
    "bakery": ["bread", "rolls", "cake"],
    "produce": ["apples", "bananas", "onions", "tomatoes", "limes"],
    "pantry": ["flour", "sugar", "pasta", "rice", "jam", "tea"],
    "drinks": ["beer", "tonic", "juice"],
}
BOUGHT_WITH = [
    ("flour", "sugar", 0.4),
    ("pasta", "tomatoes", 0.3),
    ("tonic", "limes", 0.35),
    ("jam", "bread", 0.3),
]

TOWNS = [
    *((town, "North") for town in ("Leeds", "York", "Hull")),
    *((town, "South") for town in ("Dover", "Lewes", "Poole")),
    *((town, "West") for town in ("Bath", "Truro")),
]
PRODUCTS = [
    *((product, "Kit") for product in ("towel", "bottle", "padlock", "gloves")),
    *((product, "Food") for product in ("flapjack", "banana", "shake", "nuts")),
    *((product, "Clothes") for product in ("socks", "vest", "shorts", "cap")),
]


def member(random: Random, number: int, is_next_month: bool) -> dict[str, object]:
    def chance(share: float) -> str:
        return "yes" if random.random() < share else "no"

    age = int(random.triangular(18, 85, 24))
    plan = random.choices(["standard", "family"], [3, 1])[0]
    if random.random() < 0.85:
        plan = "student" if age <= 25 else "senior" if age >= 65 else plan
    club, time = random.choice(list(POOLS)), random.choices(["morning", "midday", "evening"], [3, 2, 4])[0]
    billing = "monthly" if plan == "student" or random.random() < 0.55 else "yearly"
    payment = "invoice" if billing == "yearly" else random.choice(["card", "direct debit"])
    trainer, referred = chance(0.15), chance(0.25)
    visits = int(random.gammavariate(2, 3.5)) + 4 * (trainer == "yes")

    odds = 0.07 * (3 if billing == "monthly" else 1) * (4 if visits <= 3 else 1)
    odds *= 0.3 if referred == "yes" else 1
    if is_next_month:
        odds *= 3 if payment == "card" else 1
    elif (club, time) == ("Harbour", "evening"):
        odds *= 7
    return {
        "member": f"M{number}",
        "age": age,
        "plan": plan,
        "billing": billing,
        "payment": payment,
        "club": club,
        "pool": POOLS[club],
        "time": time,
        "trainer": trainer,
        "waiver": "yes" if trainer == "yes" else chance(0.995),
        "referred": referred,
        "visits": visits,
        "left": chance(odds / (1 + odds)),
    }


def with_details(member: dict[str, object], random: Random) -> dict[str, object]:
    """A member with her minutes of travel and what she spends in a month at the café and the shop."""
    # Leavers have five times the odds of living far away, and so the same holds the other way round.
    odds_of_far = 0.12 * (5 if member["left"] == "yes" else 1)
    is_far = random.random() < odds_of_far / (1 + odds_of_far)
    travel = 36 + int(random.expovariate(1 / 9)) if is_far else int(random.triangular(2, 42, 14) % 34) + 2
    has_trainer = member["trainer"] == "yes"
    usual = 20 + 15 * has_trainer + 25 * (has_trainer and int(str(member["age"])) >= 45)
    return member | {"travel": travel, "spend": round(random.gammavariate(8, usual / 8), 2)}


def basket(random: Random) -> list[str]:
    items = set()
    for shelf in SHELVES.values():
        appetite = random.gammavariate(1.2, 1)
        items |= {item for rank, item in enumerate(shelf) if random.random() < appetite * 0.25 / (1.5 + rank)}
    for first, second, share in BOUGHT_WITH:
        if first in items and random.random() < share:
            items.add(second)
    return sorted(items) or basket(random)


def orders(random: Random, count: int, slips: float) -> list[list[object]]:
    """Orders of the gym's shop. A share `slips` of the cells is mistyped, or has another row's value."""
    rows: list[list[object]] = []
    for _ in range(count):
        district, product = random.randrange(24), random.randrange(len(PRODUCTS))
        town, region = TOWNS[district // 3]
        rows.append(
            [f"P{10 + district}", town, region, f"S{101 + product}", *PRODUCTS[product], random.randint(1, 4)]
        )
    for row in rows:
        for place in range(6):
            if random.random() < slips:
                cell, cut = str(row[place]), random.randrange(1, len(str(row[place])))
                row[place] = (
                    random.choice(rows)[place] if random.random() < 0.5 else cell[:cut] + cell[cut - 1 :]
                )
    return [["postcode", "town", "region", "sku", "product", "aisle", "packs"], *rows]


def shop_history(random: Random) -> list[tuple[float, str]]:
    """The events of one online order, each with its days since the order was placed."""
    events = [(0.0, "order")]
    is_reminded = random.random() < 0.3
    if is_reminded:
        events.append((1.0, "remind"))
    if is_reminded and random.random() < 0.25:
        cancelled = random.uniform(1.2, 3)
        events.append((cancelled, "cancel"))
        if random.random() < 0.1:
            events.append((cancelled + random.uniform(0.2, 1), "ship"))
        return events

    paid = random.uniform(1.05, 2.2) if is_reminded else random.uniform(0.01, 0.9)
    events.append((paid, "pay"))
    if random.random() < 0.015:
        # The goods are out of stock, so the money goes back.
        return [*events, (paid + random.uniform(5, 10), "refund")]

    is_late = random.random() < 0.25
    shipped = paid + (random.uniform(4, 9) if is_late else random.uniform(0.5, 4))
    events.append((shipped, "ship"))
    if random.random() < (0.5 if is_late else 0.06):
        events.append((shipped + random.uniform(2, 10), "refund"))
    return events


def shop_log(random: Random, cases: int) -> list[list[object]]:
    """A row for each event of the online shop, where an order is placed about every three hours."""
    rows: list[list[object]] = [["case", "activity", "time"]]
    placed = datetime(2024, 3, 1, 8)
    for number in range(cases):
        placed += timedelta(hours=random.expovariate(1 / 3))
        for days, activity in shop_history(random):
            rows.append([f"C{101 + number}", activity, f"{placed + timedelta(days=days):%Y-%m-%d %H:%M}"])
    return rows


def write(name: str, rows: list[list[object]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_table(name: str, records: list[dict[str, object]]) -> None:
    write(name, [list(records[0]), *(list(each.values()) for each in records)])


if __name__ == "__main__":
    random = Random(1)
    for name, first in ("members.csv", 1001), ("members-next.csv", 5001):
        members = [member(random, first + number, "next" in name) for number in range(3000)]
        write_table(name, members)
        if name == "members.csv":
            details = Random(2)
            write_table("members-detail.csv", [with_details(each, details) for each in members])
    write("baskets.csv", [[*basket(random)] for _ in range(4000)])
    write(
        "shelves.csv", [["item", "shelf"], *([item, shelf] for shelf in SHELVES for item in SHELVES[shelf])]
    )
    random = Random(2)
    write("orders.csv", orders(random, 600, slips=0.005))
    write("orders-tonight.csv", orders(random, 40, slips=0.015))
    write("shop-log.csv", shop_log(Random(3), 400))
