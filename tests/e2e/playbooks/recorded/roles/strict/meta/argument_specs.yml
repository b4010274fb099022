argument_specs:
  main:
    short_description: A strict role
    options:
      count: {type: int, required: true}
      kinds: {type: list, elements: str, choices: [x, y]}
      owner:
        type: dict
        options:
          admin: {type: bool}
