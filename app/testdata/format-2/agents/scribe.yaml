model: small
