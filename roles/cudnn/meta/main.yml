---
galaxy_info:
  author: The tfgpu maintainers
  description: Install the cuDNN that suits TensorFlow, CUDA and the GPUs, from packages or an archive
  license: MIT
  min_ansible_version: "2.17"
dependencies:
  - role: tfgpu.stack.common
    __tfgpu_role: cudnn
    tags: [cudnn]
