dependencies: [watch]
