"""The recipe of the Windows setup file, which `./run installer` builds on Linux."""
