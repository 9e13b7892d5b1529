---
- name: Observe the working stack, if tags have left out every earlier role
  tags: [always]
  ansible.builtin.include_role:
    name: tfgpu.stack.common
    tasks_from: start
    apply:
      tags: [always]
  vars:
    __tfgpu_role: upgrade
  when: __tfgpu is not defined

- name: Note the working stack
  tags: [always]
  ansible.builtin.set_fact:
    __tfgpu_working: "{{ __tfgpu.state | default({}) }}"
    __tfgpu_replaced: []
    __tfgpu_unproven: []

- name: Move to the new stack
  block:
    - name: Install gcc
      ansible.builtin.import_role:
        name: tfgpu.stack.gcc

    - name: Install the toolkit
      ansible.builtin.import_role:
        name: tfgpu.stack.cuda_toolkit

    - name: Install cuDNN
      ansible.builtin.import_role:
        name: tfgpu.stack.cudnn

    - name: Select the new toolkit
      ansible.builtin.import_role:
        name: tfgpu.stack.cuda_env

    - name: Build TensorFlow, if the plan says so
      ansible.builtin.import_role:
        name: tfgpu.stack.tensorflow_source

    - name: Replace the venv
      ansible.builtin.import_role:
        name: tfgpu.stack.tensorflow

    - name: Prove the result
      ansible.builtin.import_role:
        name: tfgpu.stack.verify
      when: "'tensorflow' not in __tfgpu.left_out | default([]) or tfgpu_verify_image is truthy"

    - name: Check a host without TensorFlow
      ansible.builtin.include_tasks:
        file: host_gate.yml
        apply:
          tags: [verify]
      tags: [verify]
      when: "'tensorflow' in __tfgpu.left_out | default([]) and not ansible_check_mode"
  rescue:
    - name: Roll back to the working stack
      tags: [always]
      ansible.builtin.include_tasks:
        file: roll_back.yml
        apply:
          tags: [always]
