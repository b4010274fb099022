# The words that playbooks look for, which are the same in every release.
- hosts: localhost
  gather_facts: false
  tasks:
    - ignore_errors: true
      block:
        - {copy: {src: absent, dest: /dev/null}, register: source}
        - {debug: {msg: "{{ lookup('first_found', ['absent']) }}"}, register: first}
        - {debug: {}, with_dict: [1], register: pairs}
        - {debug: {no_such_option: 1}, register: option}
        - {include_vars: {dir: parts/plain}, register: extension}
        - {include_vars: {file: "{{ nothing }}"}, vars: {nothing: null}, register: nameless}
        - {add_host: stray words, register: stray}
        - {ping: "stray {{ 'words' }}", register: templated}
    - {fetch: {src: parts/absent, dest: unused, fail_on_missing: false}, register: fetched}
    - include_vars: {dir: parts/plain, extensions: ['']}
    - assert:
        that:
          - source.msg is search("Could not find or access 'absent'")
          - first.msg is search('No file was found when using first_found')
          - pairs is failed and option.msg is search('no_such_option')
          - extension.message is search('does not have a valid extension') and without_extension
          - nameless is failed and nameless.ansible_included_var_files == []
          - fetched.msg == 'the remote file does not exist, not transferring, ignored'
          - stray is failed and templated is failed
