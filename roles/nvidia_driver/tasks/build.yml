---
- name: Find the kernels that still lack the module
  ansible.builtin.include_role:
    name: tfgpu.stack.common
    tasks_from: observe

- name: Say what comes next
  ansible.builtin.debug:
    msg: Building the module for {{ __tfgpu_work.bare_kernels | join(', ') }} (up to 10 minutes each)
  when: __tfgpu_work.bare_kernels | length > 0

- name: Build the module for them
  ansible.builtin.command:
    argv: [dkms, autoinstall, -k, "{{ item }}"]
  environment:
    DEBIAN_FRONTEND: noninteractive  # Under Secure Boot, Ubuntu's DKMS would wait for a password.
    LC_ALL: C
  loop: "{{ __tfgpu_work.bare_kernels if __tfgpu_work.uses_dkms else [] }}"
  register: __tfgpu_builds
  changed_when: true
  failed_when: false

- name: Look again
  ansible.builtin.include_role:
    name: tfgpu.stack.common
    tasks_from: observe
  when: __tfgpu_work.bare_kernels | length > 0

- name: Stop if a kernel has no module
  ansible.builtin.fail:
    msg: |-
      Kernel {{ __tfgpu_work.bare_kernels | join(', ') }} has no NVIDIA module.
      {{ __tfgpu_output | tfgpu.stack.advice('dkms-build-failed') }}
      {{ __tfgpu_output }}
  vars:
    __tfgpu_output: "{{ __tfgpu_builds.results | map(attribute='stderr', default='') | join(' ') }}"
  when: __tfgpu_work.bare_kernels | length > 0

- name: Say that there is no kernel
  ansible.builtin.debug:
    msg: No kernel is installed, so no module was built. Install one and run again.
  when: not __tfgpu_work.has_kernel
