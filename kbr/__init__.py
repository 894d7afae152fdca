"""Find what is news in your data, and prune the rules that you already know, with a proof for each removal.

The names in `__init__.pyi` load on first use, so that a command pays only for the libraries that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
