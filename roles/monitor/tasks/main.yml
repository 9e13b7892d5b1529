---
- name: Run the gate at boot and on a schedule
  tags: [monitor]
  block:
    - name: Check tfgpu_monitor_textfile_dir
      ansible.builtin.fail:
        msg: "tfgpu_monitor_textfile_dir: '{{ tfgpu_monitor_textfile_dir }}' is not valid; use an absolute path with no $"
      when: tfgpu_monitor_textfile_dir is not match('/[^$]*$')

    - name: Check tfgpu_monitor_arguments
      ansible.builtin.fail:
        msg: "tfgpu_monitor_arguments: '{{ tfgpu_monitor_arguments }}' is not valid; use a list"
      when: tfgpu_monitor_arguments is string

    # An image that is being built has none, and starts the timer at its first boot.
    - name: See whether systemd is running
      ansible.builtin.stat:
        path: /run/systemd/system
      register: __tfgpu_monitor_systemd

    - name: Install or remove the timer
      ansible.builtin.include_tasks: "{{ __tfgpu_monitor_state | default(tfgpu_monitor_state) }}.yml"
