"""The workbench of `kbr serve`: the report's page, live, beside the knowledge file that it edits.

Start at `workbench.py`, which has a method for each thing that the page can ask. `app.py` serves those over
HTTP, behind `guard.py`. `runs.py` keeps the runs in step with the files on disk, and `knowledge_file.py` is
the only code that writes. The page's own scripts are in `assets/`, starting at `workbench.js`.
"""
