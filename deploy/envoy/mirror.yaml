# Mirrors a production route to the gate's POST /v1/shadow. Copy the first route's request_mirror_policies,
# the relay and both gate clusters into your configuration. For a gate with tokens, give Envoy GATE_CALLER_TOKEN.
# Envoy mirrors requests, not responses: choose the hop whose body holds the query, passages and answer.
static_resources:
  listeners:
    - name: production
      address:
        socket_address: {address: 127.0.0.1, port_value: 8080}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: production
                route_config:
                  virtual_hosts:
                    - name: production
                      domains: ["*"]
                      routes:
                        - match:
                            prefix: /answers
                            headers:
                              - name: ":method"
                                string_match: {exact: POST}
                          route:
                            cluster: production
                            request_mirror_policies:
                              - cluster: gate_relay
                        - match: {prefix: /}
                          route: {cluster: production}
                http_filters:
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

    # The relay rewrites the copy, and leaves production's request as it was. Lua as an upstream filter of the
    # cluster would be shorter, but Envoy 1.40 then crashes when it stops with a copy in flight.
    - name: gate_relay
      address:
        socket_address: {address: 127.0.0.1, port_value: 8081}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: gate_relay
                route_config:
                  virtual_hosts:
                    - name: gate
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          route: {cluster: gate, timeout: 2s}
                http_filters:
                  # Takes the whole copy at once, so that a slow gate cannot slow the caller's upload.
                  - name: envoy.filters.http.buffer
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                      # The gate's max_body_bytes.
                      max_request_bytes: 4194304
                  - name: envoy.filters.http.lua
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                      default_source_code:
                        inline_string: |
                          local kept = {["content-length"] = true, ["content-encoding"] = true}
                          local token = os.getenv("GATE_CALLER_TOKEN")

                          function envoy_on_request(request)
                            local headers, dropped = request:headers(), {}
                            -- None of the caller's headers go on: no Authorization, Cookie or Origin.
                            for name, _ in pairs(headers) do
                              if name:sub(1, 1) ~= ":" and not kept[name] then table.insert(dropped, name) end
                            end
                            for _, name in ipairs(dropped) do headers:remove(name) end
                            headers:replace(":path", "/v1/shadow")
                            -- Envoy has added "-shadow" to the caller's Host. A gate with no tokens would refuse it.
                            headers:replace(":authority", "localhost")
                            -- Envoy's router matches no route without it.
                            headers:add("x-forwarded-proto", "http")
                            headers:add("content-type", "application/json")
                            if token then headers:add("authorization", "Bearer " .. token) end
                          end
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: gate_relay
      connect_timeout: 0.25s
      load_assignment:
        cluster_name: gate_relay
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 8081}

    - name: production
      connect_timeout: 1s
      load_assignment:
        cluster_name: production
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 3000}

    - name: gate
      type: STRICT_DNS
      connect_timeout: 0.25s
      load_assignment:
        cluster_name: gate
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 8000}
      # Past these, copies are dropped, so that a stuck gate cannot use up Envoy's memory.
      circuit_breakers:
        thresholds:
          - {max_connections: 64, max_pending_requests: 64}
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config:
            http_protocol_options: {}
          common_http_protocol_options:
            # Under the gate's idle_timeout, so that no copy is sent down a connection that is closing.
            idle_timeout: 60s
