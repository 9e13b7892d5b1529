---
- name: Check the variables
  ansible.builtin.import_role:
    name: tfgpu.stack.common
    tasks_from: check

- name: Gather on one host
  ansible.builtin.fail:
    msg: A bundle is gathered on one host, and this play has {{ ansible_play_hosts_all | length }}. Choose with --limit.
  when: ansible_play_hosts_all | length > 1

- name: Look at the directory on the controller
  ansible.builtin.set_fact:
    __tfgpu_destination: "{{ lookup('tfgpu.stack.bundle', tfgpu_bundle, sha256=tfgpu_bundle_sha256) }}"

- name: Stop if the bundle's directory holds other files
  ansible.builtin.fail:
    msg: A new bundle needs a directory that is absent or empty. {{ __tfgpu_destination.problem }}
  when: not __tfgpu_destination.vacant and __tfgpu_destination.problem is not none

- name: Stop before downloading what cannot be kept
  ansible.builtin.fail:
    msg: "tfgpu_bundle: {{ __tfgpu_destination.directory }} cannot be written on the controller"
  when: __tfgpu_destination.vacant and not __tfgpu_destination.writable

- name: Plan for a fresh host of this release
  ansible.builtin.include_role:
    name: tfgpu.stack.common
    tasks_from: observe
  vars:
    __tfgpu_bundle:
      gather: "{{ __tfgpu_wanted | combine({'existing': __tfgpu_destination.lock | default(none)}) }}"

- name: Show the plan
  ansible.builtin.debug:
    msg: "{{ __tfgpu_message | tfgpu.stack.readable }}"
  vars:
    __tfgpu_message: |-
      {{ __tfgpu_plan_text }}
      {{ 'To gather into' if __tfgpu_destination.vacant else 'Already gathered in' }} {{ __tfgpu_destination.directory }}
  changed_when: ansible_check_mode and __tfgpu_destination.vacant

- name: Gather
  ansible.builtin.include_tasks: gather.yml
  when: __tfgpu_destination.vacant and not ansible_check_mode
