# The programs that read the completion scripts and the Compose file. The tests install them on first use.
name: weir-package-checkers
channels:
  - conda-forge
dependencies:
  - docker-compose=5.5
  - fish=4.6
  - zsh=5.9
