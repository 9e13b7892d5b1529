---
- name: Name the cause
  ansible.builtin.fail:
    msg: "{{ __tfgpu_said | tfgpu.stack.advice(__tfgpu_usual) }}"
  vars:
    __tfgpu_said: "{{ ansible_failed_result.stderr | default('') }}"
    __tfgpu_usual: >-
      {{ 'download-failed' if __tfgpu_said is search('Failed to (fetch|download)') else 'unrecognised-error' }}
