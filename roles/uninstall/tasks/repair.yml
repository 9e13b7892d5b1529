---
- name: Configure what dpkg has unpacked
  ansible.builtin.import_role:
    name: tfgpu.stack.common
    tasks_from: dpkg_configure

- name: Look again
  ansible.builtin.import_tasks: observe.yml

- name: Purge those of ours that are still broken
  ansible.builtin.command:
    argv: "{{ ['dpkg', '--purge', '--force-depends', '--force-remove-reinstreq'] + __tfgpu.survey.unfinished }}"
  changed_when: true
  when: __tfgpu.survey.unfinished | default([], true) | length > 0

- name: Look once more
  ansible.builtin.import_tasks: observe.yml

- name: Stop if dpkg is still not whole
  ansible.builtin.fail:
    msg: "{{ '' | tfgpu.stack.advice('dpkg-interrupted') }}"
  when: __tfgpu.survey.unfinished is not none
