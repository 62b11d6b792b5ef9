# shellcheck shell=bash
# A throw-away certificate authority, with a server and a client certificate.

CLIENT_NAME=dlq-client

new_authority() {
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -config openssl.cnf -extensions authority \
    -subj "/CN=dlq test $1" -keyout "$1.key" -out "$1.pem"
}

# new_certificate NAME COMMON_NAME SERIAL
new_certificate() {
  openssl req -newkey rsa:2048 -nodes -config openssl.cnf -subj "/CN=$2" -keyout "$1.key" -out "$1.csr"
  openssl x509 -req -sha256 -days 30 -in "$1.csr" -CA ca.pem -CAkey ca.key -set_serial "$3" \
    -extfile openssl.cnf -extensions "$1" -out "$1.pem"
  cat "$1.key" "$1.pem" >"$1-bundle.pem"
}

make_certs() {
  [ -e "$CERTS/client.p12" ] && return
  need openssl openssl
  mkdir -p "$CERTS"
  cat >"$CERTS/openssl.cnf" <<END
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[server]
subjectAltName = DNS:localhost, IP:127.0.0.1
extendedKeyUsage = serverAuth
[client]
extendedKeyUsage = clientAuth
END
  (
    cd "$CERTS" || exit
    new_authority ca
    new_authority other-ca
    new_certificate server localhost 1
    new_certificate client "$CLIENT_NAME" 2
    openssl pkcs12 -export -in client.pem -inkey client.key -passout "pass:$PASSWORD" -out client.p12
  ) >"$CERTS/log" 2>&1
}
