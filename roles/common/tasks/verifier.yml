---
- name: Copy the verifier
  ansible.builtin.copy:
    src: "{{ lookup('tfgpu.stack.verifier') }}"
    dest: /usr/local/lib/tfgpu-verify.pyz
    mode: "0644"
  diff: false
  register: __tfgpu_verifier_source

- name: Put tfgpu-verify on PATH, compiled for the host's Python
  ansible.builtin.command:
    argv: [/usr/bin/python3, -I, -c, "{{ __tfgpu_install }}", /usr/local/lib/tfgpu-verify.pyz, /usr/local/bin/tfgpu-verify]
  vars:
    __tfgpu_install: >-
      import sys; sys.path.insert(0, sys.argv[1]);
      from tfgpu_verify.portable import install; print(install(*sys.argv[1:], dry_run={{ ansible_check_mode }}))
  register: __tfgpu_verifier
  changed_when: __tfgpu_verifier.stdout | trim == 'True'
  check_mode: false
  when: not (ansible_check_mode and __tfgpu_verifier_source is changed)
