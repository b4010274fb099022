argument_specs:
  main:
    options:
      size: {type: int, required: true, description: "{{ 'how large' }}"}
  either:
    options:
      sizes:
        type: dict
        mutually_exclusive: [[small, large]]
        options: {small: {type: bytes, aliases: [little]}, large: {type: bytes}}
