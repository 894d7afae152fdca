import pytest

import kbr


@pytest.fixture(scope="session")
def loans(examples):
    return examples / "loans.csv"


@pytest.fixture(scope="session")
def loan_knowledge(examples):
    return kbr.read_knowledge(examples / "loans.kbr")
