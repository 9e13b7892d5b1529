---
# site.yml names the roles that follow in __tfgpu_prefetch_for. Tags may leave some of them out.
__tfgpu_following: >-
  {{ __tfgpu_prefetch_for | default([]) | reject('in', ansible_skip_tags)
     | select('in', ansible_run_tags if 'all' not in ansible_run_tags else __tfgpu.survey.work) | list }}
__tfgpu_to_prefetch: "{{ __tfgpu_following | map('extract', __tfgpu_rehearsed | default(__tfgpu.survey.work), 'to_prefetch') | flatten }}"
