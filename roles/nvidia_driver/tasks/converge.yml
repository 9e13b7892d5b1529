---
- name: Add the apt sources, if this role runs without nvidia_repo
  ansible.builtin.include_role:
    name: tfgpu.stack.nvidia_repo
  when: __tfgpu_changes.needs_sources and not ansible_check_mode

- name: Stop on what cannot work, or record that the driver is changing
  ansible.builtin.import_role:
    name: tfgpu.stack.common
    tasks_from: begin

- name: Remove the downloads that an interrupted run of 0.1.0 has left
  tfgpu.stack.tfgpu_remove:
    directories:
      - {path: "{{ __tfgpu_nvidia_driver.leftover_downloads }}", kind: debs}
  when: __tfgpu_nvidia_driver.leftover_downloads is not none and not ansible_check_mode

- name: Install the driver and its module
  ansible.builtin.include_tasks: install.yml
  when: __tfgpu_nvidia_driver.managed and not ansible_check_mode

- name: Install tfgpu-verify for tfgpu-kernel-update
  ansible.builtin.include_role:
    name: tfgpu.stack.common
    tasks_from: verifier
    apply:
      tags: [nvidia_driver]
  when: __tfgpu_nvidia_driver.holds_kernel

- name: Write the files that vars/main.yml lists
  ansible.builtin.import_role:
    name: tfgpu.stack.common
    tasks_from: files

- name: Reload systemd's configuration
  ansible.builtin.import_role:
    name: tfgpu.stack.common
    tasks_from: daemon_reload

# Also a timer whose unit has just been removed can be stopped.
- name: Start or stop the timer for kernel updates  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: [systemctl, "{{ __tfgpu_nvidia_driver.kernel_timer_action }}", tfgpu-kernel-update.timer]
  changed_when: true
  when: __tfgpu_nvidia_driver.kernel_timer_action is not none and not ansible_check_mode

- name: Prepare the next boot
  ansible.builtin.include_tasks: boot.yml
  when: __tfgpu_nvidia_driver.managed and not ansible_check_mode

- name: Record the driver
  ansible.builtin.import_role:
    name: tfgpu.stack.common
    tasks_from: commit

- name: Start the driver
  ansible.builtin.include_tasks: activate.yml
  when: not ansible_check_mode and not tfgpu_no_gpu | bool
