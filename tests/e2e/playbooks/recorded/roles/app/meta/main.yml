galaxy_info: {author: nobody}
dependencies:
  - base
