"""Every option, declared once for Python, the command line and `kbr.toml`."""
