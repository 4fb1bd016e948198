greeterEnabled: false
