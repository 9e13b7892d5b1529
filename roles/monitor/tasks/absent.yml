---
- name: See whether the timer and its script are there
  ansible.builtin.stat:
    path: "{{ item }}"
  loop: ["{{ __tfgpu_monitor_units }}/tfgpu-monitor.timer", "{{ __tfgpu_monitor_script }}"]
  register: __tfgpu_monitor_found

- name: Stop the timer, and a gate that it has started
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: stopped
  loop: [tfgpu-monitor.timer, tfgpu-monitor.service]
  when: __tfgpu_monitor_systemd.stat.exists and __tfgpu_monitor_found.results[0].stat.exists

# First, so that an interrupted run still knows them. Without our timer, someone's own job wrote them.
- name: Remove the timer's metrics
  ansible.builtin.file:
    path: "{{ __tfgpu_monitor_metrics }}"
    state: absent
  when: __tfgpu_monitor_found.results | selectattr('stat.exists') | list | length > 0

# tfgpu-verify stays, since the role verify installs it too.
- name: Remove the units and the script
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - "{{ __tfgpu_monitor_link }}"
    - "{{ __tfgpu_monitor_units }}/tfgpu-monitor.timer"
    - "{{ __tfgpu_monitor_units }}/tfgpu-monitor.service"
    - "{{ __tfgpu_monitor_script }}"

- name: Reload systemd's configuration
  ansible.builtin.include_role:
    name: tfgpu.stack.common
    tasks_from: daemon_reload
  when: __tfgpu_monitor_systemd.stat.exists
