# What the generated OpenAPI file cannot learn from the services.
openapiOptions:
  file:
    - file: ice/v1/access_service.proto
      option:
        info: { title: ICE, version: v1 }
        securityDefinitions:
          security:
            bearer:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: '"Bearer " and a session token, or for Login an API key.'
        security:
          - securityRequirement: { bearer: {} }
