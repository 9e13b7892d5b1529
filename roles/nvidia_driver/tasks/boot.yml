---
- name: Find the initramfs images that predate the blacklist
  ansible.builtin.include_role:
    name: tfgpu.stack.common
    tasks_from: observe

- name: Say what comes next
  ansible.builtin.debug:
    msg: Updating the initramfs (about a minute for each kernel)
  when: __tfgpu_work.initramfs_commands | length > 0

- name: Update the initramfs
  ansible.builtin.command:
    argv: "{{ item }}"
  environment:
    LC_ALL: C
  loop: "{{ __tfgpu_work.initramfs_commands }}"
  register: __tfgpu_images
  changed_when: __tfgpu_images.rc == 0
  failed_when: false

- name: Stop, rather than boot from a bad image
  ansible.builtin.fail:
    msg: "{{ '' | tfgpu.stack.advice('initramfs-failed') }} ({{ __tfgpu_failures[0].stderr }})"
  vars:
    __tfgpu_failures: "{{ __tfgpu_images.results | selectattr('rc') | list }}"
  when: __tfgpu_failures | length > 0

- name: Remove a spent enrolment password, or a signing key that every clone of an image would share
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ __tfgpu_work.spent_secrets }}"
