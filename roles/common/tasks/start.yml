---
- name: Check the variables
  ansible.builtin.import_tasks: check.yml

- name: Check the bundle, if there is one
  ansible.builtin.include_tasks: open_bundle.yml
  when: __tfgpu_has_bundle

- name: Observe
  ansible.builtin.import_tasks: observe.yml

- name: Rehearse with apt, so that what cannot work stops before any change
  vars:
    __tfgpu_due: >-
      {{ __tfgpu.survey.roles_to_rehearse if __tfgpu_role == 'preflight'
         else __tfgpu.survey.roles_to_rehearse | intersect([__tfgpu_role]) | difference(['nvidia_repo']) }}
  when: __tfgpu_due | length > 0
  block:
    - name: Say what comes next
      ansible.builtin.debug:
        msg: >-
          Asking apt what it would do (under a minute){{
          ', after up to %s s of waiting while %s' % (tfgpu_apt_lock_timeout, __tfgpu.survey.lock_holder)
          if __tfgpu.survey.lock_holder else '' }}

    - name: Ask apt
      ansible.builtin.include_tasks: observe.yml
      vars:
        __tfgpu_rehearse: "{{ __tfgpu_due }}"

    - name: Keep its answer, which later observations lack
      ansible.builtin.set_fact:
        __tfgpu_rehearsed: "{{ __tfgpu.survey.work }}"
