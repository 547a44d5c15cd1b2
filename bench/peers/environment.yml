# The peers that Valence is timed and checked against.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch-cpu
  - libtorch=*=cpu_mkl*
  - libopenblas
  - onnx
  - onnxruntime=*=*cpu*
  - gensim
  - nltk
  - fasttext
