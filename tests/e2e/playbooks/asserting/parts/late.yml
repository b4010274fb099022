colour: red
late: ["{{ written }}"]
