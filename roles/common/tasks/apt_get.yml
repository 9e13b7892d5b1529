---
# Not the apt module: it cannot install and remove in one transaction, and it adds packages of its own.
- name: Run apt-get  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['apt-get'] + __tfgpu.survey.apt_flags + __tfgpu_patience + __tfgpu_words }}"
  environment:
    DEBIAN_FRONTEND: noninteractive
    # Loading any other locale slows each of the thousands of programs that DKMS and initramfs-tools start.
    LC_ALL: C
    # needrestart would restart services, and some may be GPU jobs.
    NEEDRESTART_SUSPEND: "1"
  vars:
    __tfgpu_patience:
      - --option=Acquire::Retries=3
      - --option=DPkg::Options::=--force-confdef
      - --option=DPkg::Options::=--force-confold
  register: __tfgpu_apt
  # Retries that ran out would fail this task, and the cause would not be named.
  until: >-
    'Could not get lock' not in __tfgpu_apt.stderr | default('')
    or __tfgpu_apt.attempts | default(0) > tfgpu_apt_lock_timeout | int // 5
  retries: "{{ tfgpu_apt_lock_timeout | int // 5 + 1 }}"
  delay: 5
  changed_when: __tfgpu_words[0] != 'update'
  failed_when: false

- name: Name the cause of a failure
  ansible.builtin.fail:
    msg: |-
      {{ __tfgpu_said | tfgpu.stack.advice(__tfgpu_usual) }}
      {{ __tfgpu_said }}
  vars:
    __tfgpu_said: "{{ (__tfgpu_apt.stdout_lines[-25:] + __tfgpu_apt.stderr_lines[-15:]) | join('\n') }}"
    __tfgpu_usual: >-
      {{ 'download-failed' if 'Failed to fetch' in __tfgpu_said
         else 'initramfs-failed' if __tfgpu_said is search('update-initramfs: failed|package initramfs-tools')
         else 'unrecognised-error' }}
  when: __tfgpu_apt.rc != 0 and not __tfgpu_may_fail | default(false)
