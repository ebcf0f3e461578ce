package main

import "embed"

// project is all that waid reads of this app, so that it can be synced where there is no checkout.
//
//go:embed .env.development package.json waid
var project embed.FS
