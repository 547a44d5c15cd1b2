# The peers that Valence is timed and checked against.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch-cpu
  - gensim
