percent: 10
