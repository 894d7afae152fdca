"""`kbr mine` as an analyst would write it with mlxtend: LAYOUT INPUT OUTPUT SUPPORT CONFIDENCE."""

import csv
import sys
from pathlib import Path

import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

layout, source, target, support, confidence = sys.argv[1:]
if layout == "baskets":
    baskets, encoder = list(csv.reader(Path(source).read_text().splitlines())), TransactionEncoder()
    table = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
else:
    table = pd.read_csv(source)
    for name in table.select_dtypes("number"):
        if table[name].nunique() > 10:
            table[name] = pd.qcut(table[name], 4, duplicates="drop")
    table = pd.get_dummies(table.astype(str), prefix_sep="=")
frequent = fpgrowth(table, min_support=float(support), use_colnames=True)
association_rules(frequent, len(table), min_threshold=float(confidence)).to_csv(target, index=False)
