"""Call on each library that kbr declares, from a folder that holds `examples/`."""

import subprocess
import sys
import urllib.request

import dask.dataframe as dd
import pandas as pd
from distributed import Client

import kbr
import kbr.lsp.server

if __name__ == "__main__":
    members = pd.read_csv("examples/members.csv")
    rules = kbr.mine(members)
    assert len(rules.to_frame()) == len(rules.to_mlxtend()) == 3905
    for extension in "csv", "jsonl", "parquet", "pmml", "xlsx":
        rules.write(f"rules.{extension}")
        assert len(kbr.read_rules(f"rules.{extension}")) == len(rules)
    assert len(kbr.prune(rules, "examples/members.kbr").to_frame()) == len(rules)
    assert (
        kbr.rows("[trainer].[yes] -> [waiver].[yes]", members).mask.sum() == (members.trainer == "yes").sum()
    )

    dense = [[item for item in range(22) if (row >> item % 11) & 1 or item > 10] for row in range(1 << 11)]
    assert len(kbr.mine_itemsets(dense, min_count=1, kind="closed")) == 1 << 11

    with Client(host="127.0.0.1", n_workers=1, dashboard_address="127.0.0.1:0"):
        assert len(kbr.mine(dd.from_pandas(members, npartitions=2))) == len(rules)

    command = ["serve", "examples/loans.csv", "-k", "examples/loans.kbr", "--no-browser"]
    with subprocess.Popen(
        [sys.executable, "-m", "kbr", *command], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
            assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).status == 200
        finally:
            server.terminate()
