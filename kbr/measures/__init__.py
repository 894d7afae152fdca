"""What the counts of a rule say about it.

Start at `interest.py`, which defines support, confidence, lift and the other measures, each as one formula
over a rule's contingency table. `significance.py` has Fisher's exact test, Wilson's interval and the
correction for testing many rules. Everything works on arrays with one element for each rule.
"""
