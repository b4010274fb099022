shape: {corners: 4, more: {colour: red}}
