---
- name: Say what comes next
  ansible.builtin.debug:
    msg: Finishing the downloads for the later roles
  when: __tfgpu_prefetch is defined

- name: Wait for them to end, and remove their folder
  ansible.builtin.command:
    argv: [flock, "{{ __tfgpu.survey.prefetch_folder }}", rm, -rf, "{{ __tfgpu.survey.prefetch_folder }}"]
    removes: "{{ __tfgpu.survey.prefetch_folder }}"
